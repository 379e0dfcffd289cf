"""AS-70, the corpus of the StutteringSpeech challenge."""
