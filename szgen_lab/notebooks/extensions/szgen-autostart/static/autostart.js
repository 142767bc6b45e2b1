// Runs the lab's cell whenever a notebook that has it is opened, also after a page reload.
(() => {
  // Only this exact text runs unasked. A tag or a file name would let any notebook run any code.
  const LAB_CELL = "import szgen_lab\n\nszgen_lab.open_lab()";
  const seen = new WeakSet();

  async function start(app, panel) {
    if (!panel?.sessionContext || !panel.content?.widgets || seen.has(panel)) return;
    seen.add(panel);
    await panel.context.ready;
    const notebook = panel.content;
    const wasDirty = panel.model.dirty;
    const textBefore = textOf(notebook);
    await panel.sessionContext.ready;
    const index = notebook.widgets.findIndex(
      (cell) => cell.model.type === "code" && cell.model.sharedModel.getSource().trim() === LAB_CELL,
    );
    if (index < 0) return;
    if (app.shell.currentWidget !== panel) {
      // The command acts on the current tab, so this one waits for its next turn.
      seen.delete(panel);
      return;
    }
    app.shell.collapseLeft();
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    await app.commands.execute("notebook:run-cell");
    // A run that the user did not ask for must not lead to autosaves and "unsaved changes" dialogs.
    if (!wasDirty && textOf(notebook) === textBefore) panel.model.dirty = false;
  }

  const textOf = (notebook) => JSON.stringify(notebook.widgets.map((cell) => cell.model.sharedModel.getSource()));

  const plugin = {
    id: "szgen-autostart:plugin",
    autoStart: true,
    activate(app) {
      app.restored.then(() => {
        app.shell.currentChanged.connect(() => start(app, app.shell.currentWidget));
        start(app, app.shell.currentWidget);
      });
    },
  };

  // JupyterLab loads a prebuilt extension as a webpack container. This one imports nothing, so it needs no build.
  (window._JUPYTERLAB ??= {})["szgen-autostart"] = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
