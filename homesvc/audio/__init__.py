"""Microphone, files and loudspeaker, as streams of samples."""
