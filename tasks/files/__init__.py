"""Reading price, news and post files as people really have them."""
