"""What a report says, as blocks of text, and the one renderer for text, Markdown and JSON. Judges nothing."""
