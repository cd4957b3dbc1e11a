"""What a league knows: its games, its teams and the order of play. It knows no rating method."""
