"""`rtau review`: a page on which a person codes frames, to check the model and to adapt it.

`inputs` lists the recordings, and `choice` picks frames from them. `coding_file` writes those frames to a label file,
which from then on is all the state there is. `session` answers the page's requests, `app` routes them, and the page is
in `static`.
"""
