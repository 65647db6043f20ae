"""What a downloaded settings file may say of a camera's address."""

import pytest

from tck.studio.watching import with_variables


@pytest.mark.parametrize(
    ("address", "written"),
    [
        ("rtsp://me:s3cret@cam/live", "rtsp://me:${TCK_BACK_DOOR_PASSWORD}@cam/live"),
        ("http://cam/video.cgi?user=me&pwd=s3cret&n=1", "http://cam/video.cgi?user=me&pwd=${TCK_BACK_DOOR_PWD}&n=1"),
        ("rtsp://cam/user=me&password=s3cret", "rtsp://cam/user=me&password=${TCK_BACK_DOOR_PASSWORD}"),
        ("rtsp://cam/live?channel=2", "rtsp://cam/live?channel=2"),
    ],
)
def test_a_password_becomes_a_variable_wherever_the_address_has_it(address, written):
    assert with_variables(address, "back door") == written
