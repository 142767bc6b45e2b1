import subprocess
import sys

import iris_sample_data
import numpy as np
from local_sdrbench import local_copy

from szgen_lab import Store, open_lab
from szgen_lab.views.lab.app import Lab
from szgen_lab.views.lab.choices import OWN_FILE, SDRBENCH, STORED_TRIAL
from szgen_lab.views.lab.history_panel import RECORDED


def turn_to(panel, title):
    panel.widget.selected_index = panel.widget.titles.index(title)
    return panel.pages[title].value


def test_opening_the_lab_again_keeps_its_state():
    assert open_lab() is open_lab()
    assert open_lab() is not open_lab("elsewhere")


def test_pickers_drive_the_code_and_mark_an_earlier_result(bench):
    lab = Lab(bench)
    assert "sz_lorenzo" in lab.reading.pages["Code"].value
    with bench.lock:
        lab.running.run.click()
        assert (lab.running.run.disabled, lab.running.cancel.disabled) == (True, False)
    bench.job.wait()
    assert (lab.running.run.disabled, lab.running.cancel.disabled) == (False, True)
    assert "correct on every case" in lab.running.result.value
    assert "sz-stale" not in lab.running.result.value
    lab.pickers.pickers["kernel"].value = "quantize"
    assert '<details class="sz-stale">' in lab.running.result.value
    assert "sz_lorenzo" not in lab.reading.pages["Code"].value
    assert "sz_quantize" in turn_to(lab.reading, "Prompt")


def test_a_late_keystroke_goes_to_the_code_that_it_was_typed_in():
    lab = open_lab()
    box = lab.editor.box
    lab.pickers.pickers["tier"].value = "regular"
    box.value += "// late"
    assert lab.bench.draft is None
    assert "Edits of other code that you have not run: 1" in lab.running.notes.value
    lab.pickers.pickers["tier"].value = "expert"
    assert lab.editor.box.value.endswith("// late")
    assert "credited to no model" in lab.reading.pages["Code"].value


def test_discarding_an_edit_that_never_ran_asks_first(bench):
    editor = Lab(bench).editor
    editor.box.value = "// mine"
    editor.discard.click()
    assert bench.candidate.source == "// mine"
    editor.discard.click()
    assert bench.draft is None
    assert editor.box.value == bench.original.source


def test_the_diff_offers_the_reference_the_tuned_kernel_and_other_trials():
    lab = open_lab()
    turn_to(lab.reading, "Diff")
    against = lab.reading.against
    assert against.options[:2] == ("the reference", "the tuned kernel")
    assert all("szp/" in name for name in against.options[2:])
    against.value = next(name for name in against.options if "szp/openmp" in name and "expert" in name)
    assert "is the same as" in lab.reading.pages["Diff"].value
    against.value = "the tuned kernel"
    assert "only in the tuned kernel" in lab.reading.pages["Diff"].value


def test_history_names_a_trials_own_machine_and_reports_damage(make_trial):
    Store().save(make_trial())
    (Store().folder / "trials" / "cut.json").write_text("{")
    lab = open_lab()
    lab.tabs.selected_index = 1
    assert "on Faraway CPU" in lab.history.listing.label
    assert "judged on Faraway CPU, 96 CPUs. That is not this machine" in lab.history.result.value
    assert "cut.json is damaged" in lab.history.notes.value


def test_loading_a_trial_sets_the_pickers_and_brings_no_result():
    lab = open_lab()
    lab.history.which.value = RECORDED
    lab.history.listing.label = next(
        label for label, _ in lab.history.listing.options if "szp/mpi" in label and "regular" in label
    )
    lab.history.open.click()
    pickers = lab.pickers.pickers
    assert [pickers[name].value for name in ("target", "tier", "agent")] == ["mpi", "regular", "from history"]
    assert pickers["kernel"].disabled
    assert "sz-verdict" not in lab.running.result.value
    pickers["agent"].value = "inbox"
    assert not pickers["kernel"].disabled
    assert (pickers["agent"].value, lab.bench.candidate) == ("inbox", None)


def test_browsing_needs_nothing_that_only_linux_has():
    script = (
        "import sys, ipywidgets, altair, vl_convert, szgen_lab\n"
        "sys.platform = 'darwin'\n"
        "sys.modules.update(fcntl=None, resource=None)\n"
        "lab = szgen_lab.open_lab()\n"
        f"lab.history.which.value = {RECORDED!r}\n"
        "print(lab.pickers.pickers['target'].label, lab.running.run.disabled, '<svg' in lab.history.result.value)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "openmp (unavailable) True True\n", done.stderr


def test_the_chosen_kernel_shows_its_stages_or_its_pipelines():
    pickers = open_lab().pickers
    assert "quantize → 1D delta → bitpack (primitives: quantize, bitpack)" in pickers.stages.value
    pickers.pickers["kernel"].value = "bitpack"
    assert "a stage of" in pickers.stages.value and "szp" in pickers.stages.value


def test_a_task_without_a_recording_shows_its_prompt_and_the_way_on():
    lab = open_lab()
    lab.pickers.pickers["start"].value = "specification"
    assert lab.running.run.disabled and "Use the agent inbox or single-shot" in lab.running.notes.value
    assert "is recorded for these choices" in lab.reading.pages["Code"].value
    assert "its code is not shown" in turn_to(lab.reading, "Prompt")


def test_a_files_variables_are_offered_and_follow_the_file():
    lab = open_lab()
    pickers = lab.pickers.pickers
    pickers["field"].value = OWN_FILE
    pickers["field_file"].value = f"{iris_sample_data.path}/atlantic_profiles.nc"
    assert pickers["var"].options == ("", "salinity", "theta") and "Choose one under" in lab.running.notes.value
    pickers["var"].value = "theta"
    assert (lab.bench.plan.field.name, lab.bench.plan.field.fills) == ("atlantic_profiles.nc:theta", (32767,))
    assert lab.bench.can_run and pickers["shape"].layout.display == "none"
    pickers["field_file"].value = "absent.nc"
    np.save("a.npy", np.float32([1, 2]))
    pickers["field_file"].value = "a.npy"
    assert (pickers["var"].value, pickers["var"].layout.display, lab.bench.plan.field.name) == ("", "none", "a.npy")


def test_an_sdrbench_field_is_loaded_only_on_request(bench, monkeypatch):
    values, panel = local_copy(monkeypatch), Lab(bench).pickers
    for name, value in (("field", SDRBENCH), ("dataset", "xgc/raw"), ("var", "mesh_psi")):
        panel.pickers[name].value = value
    assert bench.plan.field is None and "or else downloads it" in bench.obstacles[0]
    panel.fetch.click()
    bench.job.wait()
    assert np.array_equal(bench.plan.field.values, values) and panel.fetch.layout.display == "none"
    panel.pickers["var"].value = "mesh_rz"
    assert bench.plan.field is None
    panel.fetch.click()
    bench.job.wait()
    assert "Cannot get xgc/raw/mesh_rz" in bench.job.problem


def test_a_task_starts_from_a_trial_in_history_and_is_loaded_with_its_start(make_trial):
    Store().save(first := make_trial())
    lab = open_lab()
    lab.history.reload()
    lab.history.start_from.click()
    pickers, source = lab.pickers.pickers, first.generation.source
    assert [pickers[name].value for name in ("agent", "start", "start_trial")] == ["inbox", STORED_TRIAL, first.id]
    lab.inbox.box.value = f"```c\n{source}```"
    assert "only hands back" in lab.running.notes.value
    lab.inbox.box.value = f"```c\n{source}#pragma MORE\n```"
    assert f"starting from trial:{first.id}" in lab.reading.pages["Code"].value
    assert "only in the starting code" in turn_to(lab.reading, "Diff")
    second = lab.bench.original
    pickers["start"].value = "reference"
    assert lab.bench.original is None
    lab.bench.open(second)
    assert (pickers["start"].value, pickers["start"].disabled) == (STORED_TRIAL, True)
