"""Finding and following one hand with Google's hand models, run in LiteRT."""
