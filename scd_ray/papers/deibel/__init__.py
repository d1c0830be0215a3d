"""The system of Deibel and Löfflad (2021): an MLP, a BiLSTM and Algorithm 1."""
