"""The UEP paper."""
