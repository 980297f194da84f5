test('kqinfo', python, args: [tap, files('test_kqinfo.py')], kwargs: tap_test, suite: 'quick')
