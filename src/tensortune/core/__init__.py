"""What every command shares: findings, locations and errors."""
