"""The parts of scripts/check_upgrade.py."""
