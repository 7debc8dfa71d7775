SELECT ticker, min(day), arg_max((day, close, adj_close), day, ?) FROM prices GROUP BY ticker;
