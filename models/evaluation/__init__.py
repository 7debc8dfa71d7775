"""Judging forecasts: folds, scores, intervals, verdicts and the look-ahead audit."""
