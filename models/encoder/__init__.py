"""Text in, vectors and sentiment out, from any BERT-like checkpoint."""

from models.encoder.encoder import Encoded, Encoder, load_encoder

__all__ = ["Encoded", "Encoder", "load_encoder"]
