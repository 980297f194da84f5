test('API promises', python, args: [tap, files('test_api.py')], kwargs: tap_test, suite: 'slow')
