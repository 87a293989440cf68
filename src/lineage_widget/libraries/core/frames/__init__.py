"""What the libraries of in-memory frames share: column expressions, sheets of them, and the values that hold those."""
