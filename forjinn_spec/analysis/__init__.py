"""What results add up to: summaries, gates, change over time and coverage."""
