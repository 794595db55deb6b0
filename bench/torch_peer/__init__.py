"""The parts of bench/peer.py."""
