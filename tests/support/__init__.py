"""What several test files share: references, fakes and real test data."""
