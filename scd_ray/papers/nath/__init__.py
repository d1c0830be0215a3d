"""The system of Nath (2021): a Siamese recurrent network."""
