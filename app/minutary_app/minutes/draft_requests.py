"""The meetings whose minutes the window has yet to draft. They are stored, so that a restart resumes the work."""

from sqlalchemy import Connection, delete, insert, select

from minutary_app.library.meetings import Library
from minutary_app.library.schema import draft_requests, meetings


def add_draft_request(library: Library, meeting_id: int) -> None:
    with library.database.open_transaction(write=True) as connection:
        delete_request_rows(connection, meeting_id)
        connection.execute(insert(draft_requests), {"meeting_id": meeting_id})


def remove_draft_request(library: Library, meeting_id: int) -> None:
    with library.database.open_transaction(write=True) as connection:
        delete_request_rows(connection, meeting_id)


def list_draft_requests(library: Library) -> list[int]:
    """Return the ids of the meetings outside the trash, oldest request first."""
    query = select(draft_requests.c.meeting_id).join(meetings).where(~meetings.c.trashed)
    with library.database.open_transaction() as connection:
        return list(connection.scalars(query.order_by(draft_requests.c.id)))


def delete_request_rows(connection: Connection, meeting_id: int) -> None:
    connection.execute(delete(draft_requests).where(draft_requests.c.meeting_id == meeting_id))
