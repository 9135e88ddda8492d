"""Understanding a trained network: evaluation, saliency, embeddings and diagnosis."""
