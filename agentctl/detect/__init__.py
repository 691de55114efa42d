"""Text to spans: the layers, their merge, and the models behind them."""
