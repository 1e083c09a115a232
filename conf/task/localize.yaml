# The class and box of the one part in a picture.
defaults: [classify, _self_]
name: localize
