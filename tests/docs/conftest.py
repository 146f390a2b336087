def pytest_configure(config):
    config.addinivalue_line("markers", "block(words): runs the Python block of its page that holds those words")
