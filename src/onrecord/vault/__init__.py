"""The public handles and the operations behind them: all that joins policy, store and search."""
