"""Where frames and sound come from: cameras, videos, streams and stills."""
