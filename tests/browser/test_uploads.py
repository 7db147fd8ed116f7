def test_an_upload_that_would_revoke_asks_first_and_the_file_is_chosen_once(live, visit, tmp_path):
    live.start_from_a_grant()
    live.serve()
    operator = visit(live).log_in("ops")

    (tmp_path / "calls.csv").write_text("id,output,ok,mode\na,Hello.,yes,live\n")
    operator.press("Upload")
    operator.page.get_by_label("File").first.set_input_files(tmp_path / "calls.csv")
    operator.fill("The judge's model", "MODEL-1")
    operator.page.get_by_label("Dry run").check()
    operator.page.get_by_role("button", name="Upload").click()
    operator.sees("would revoke the cell's grant")
    operator.page.get_by_role("button", name="Upload").click()
    operator.sees("stopped to ask")
    operator.audit()
    assert live.grant()["granted"]
    operator.press("Upload and revoke")
    operator.sees("revoked the cell's grant")
    assert not live.grant()["granted"]
