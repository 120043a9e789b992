"""What every layer uses: errors, files, types and the version."""
