"""The ball of one venue: how its look is learned from the video, and how it is then found."""
