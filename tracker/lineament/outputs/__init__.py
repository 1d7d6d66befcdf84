"""Where results go: tables, labels, video and live senders."""
