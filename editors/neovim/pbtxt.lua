-- For Neovim 0.11 or newer. Copy this file to ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { prototxt = "pbtxt" } })

vim.lsp.config("pbtxt", {
  cmd = { "pbtxt", "lsp" },
  filetypes = { "pbtxt" },
  root_markers = { "pbtxt.toml", "pyproject.toml", ".git" },
  on_attach = function(client, buffer)
    vim.bo[buffer].completeopt = "menuone,noinsert,popup"
    vim.lsp.completion.enable(true, client.id, buffer, { autotrigger = true })
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
})
vim.lsp.enable("pbtxt")
