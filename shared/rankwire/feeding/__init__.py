"""What differs between files and a stored league, and so what a feed must send."""
