"""The session of test_framing.py."""

from dock_steps import (
    close_two_dialogs_in_either_order,
    explore_a_mesh,
    fit_a_small_screen,
    release_removed_files,
)
from framing_steps import (
    follow_each_result_without_the_explorer,
    keep_the_users_own_view,
    offer_where_the_users_work_could_suffer,
    show_projected_grids,
    start_again_in_an_emptied_project,
    undo_with_one_click,
    zoom_to_the_analysed_cells,
)
from stepping import problems, take


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    follow_each_result_without_the_explorer, show_projected_grids, zoom_to_the_analysed_cells,
    keep_the_users_own_view, undo_with_one_click, offer_where_the_users_work_could_suffer,
    start_again_in_an_emptied_project, explore_a_mesh, fit_a_small_screen,
    close_two_dialogs_in_either_order, release_removed_files, leave_no_error_in_the_log,
]  # fmt: skip


# QGIS 3.22 logs the latter now and then, when it draws a raster in a view.
take(STEPS, harmless=lambda tag, message: tag == "OGR" or "Could not reproject view" in message)
