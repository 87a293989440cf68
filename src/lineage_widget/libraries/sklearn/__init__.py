"""scikit-learn, and the libraries that extend it."""
