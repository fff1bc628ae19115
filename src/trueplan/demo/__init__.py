"""The five founding cases, run for real on the stock engine and through trueplan."""
