"""What the caretaker's pages ask of the box. The guard lets only a caretaker this far."""
