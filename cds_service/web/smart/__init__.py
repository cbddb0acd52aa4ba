"""SMART App Launch and its sessions."""
