# Everything transferred, and the first stages frozen.
name: freeze
frozen_stages: 2
