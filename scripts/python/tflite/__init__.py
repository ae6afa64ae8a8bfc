"""TFLite models for tests, with LiteRT's interpreter as the reference."""
