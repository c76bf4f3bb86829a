-- Builds a small convolutional network in Neovim, taking every field, op, attr and input from completion.
-- Usage: nvim --clean --headless -l build_network.lua SETUP_FILE NEW_FILE
dofile(arg[1])
vim.cmd.edit(arg[2])
vim.bo.expandtab, vim.bo.shiftwidth, vim.o.virtualedit = true, 2, "onemore"
assert(vim.wait(30000, function()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  return client and client.initialized
end), "the server did not attach")
local client, buffer = vim.lsp.get_clients({ bufnr = 0 })[1], vim.api.nvim_get_current_buf()

local function buffer_text()
  return table.concat(vim.fn.getline(1, "$"), "\n")
end

local function type_text(text)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local lines = vim.split(text, "\n")
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column, lines)
  vim.api.nvim_win_set_cursor(0, { row + #lines - 1, (#lines == 1 and column or 0) + #lines[#lines] })
end

local function move_after(text)
  local found = vim.fn.search("\\V" .. text, "ceW")
  assert(found > 0, "no " .. text .. " in:\n" .. buffer_text())
  vim.api.nvim_win_set_cursor(0, { found, vim.fn.col(".") })
end

local function clear_until(mark)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, (vim.fn.getline(row) .. "\n"):find(mark, column + 1, true) - 1, {})
end

local latencies = {}

-- Types a prefix and accepts the first item, which must be the one expected.
local function complete(prefix, expected)
  type_text(prefix)
  local started = vim.uv.hrtime()
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local item = client:request_sync("textDocument/completion", params, 30000, buffer).result.items[1]
  table.insert(latencies, (vim.uv.hrtime() - started) / 1e6)
  assert(item and item.label == expected, ("not %s first in:\n%s"):format(expected, buffer_text()))
  local first, last = item.textEdit.range.start, item.textEdit.range["end"]
  vim.api.nvim_buf_set_text(0, first.line, first.character, last.line, last.character, {})
  vim.api.nvim_win_set_cursor(0, { first.line + 1, first.character })
  if item.insertTextFormat == 2 then
    vim.snippet.expand(item.textEdit.newText)
    vim.snippet.stop()
    vim.api.nvim_win_set_cursor(0, { first.line + 1, first.character })
  else
    type_text(item.textEdit.newText)
  end
end

local function new_line()
  vim.api.nvim_win_set_cursor(0, { vim.fn.line("$") - 1, #vim.fn.getline(vim.fn.line("$") - 1) })
  type_text("\n  ")
end

-- Each input is the prefix to type and the node that should come first.
local function node(name, prefix, op, ...)
  vim.api.nvim_win_set_cursor(0, { vim.fn.line("$"), #vim.fn.getline("$") })
  type_text(vim.fn.line("$") > 1 and "\n" or "")
  complete("", "node")
  move_after("\\n  ")
  complete("", "name")
  move_after('"')
  type_text(name)
  new_line()
  complete("", "op")
  move_after('"')
  complete(prefix, op)
  for _, input in ipairs({ ... }) do
    move_after('input: "')
    clear_until('"')
    complete(input[1], input[2])
  end
end

local function overwrite(before, ending, text)
  move_after(before)
  clear_until(ending)
  type_text(text)
end

local function source(name, ...)
  node(name, "Pl", "Placeholder")
  new_line()
  complete("sh", "shape")
  local sizes = vim.tbl_map(function(size) return "dim { size: " .. size .. " }" end, { ... })
  overwrite("shape { ", " } } }\n", table.concat(sizes, " "))
end

source("image", 1, 28, 28, 1)
source("filter", 3, 3, 1, 8)
node("conv", "conv2", "Conv2D", { "i", "image" }, { "", "filter" })
move_after('s: "')
clear_until('"')
complete("V", "VALID")
source("bias", 8)
node("biased", "bia", "BiasAdd", { "c", "conv" }, { "", "bias" })
node("active", "re", "Relu", { "", "biased" })
node("pooled", "maxp", "MaxPool", { "", "active" })
overwrite("i: [", "]", "1, 2, 2, 1")
overwrite("i: [", "]", "1, 2, 2, 1")
node("scores", "soft", "Softmax", { "", "pooled" })

vim.lsp.buf.format({ timeout_ms = 30000 })
vim.cmd.write()
vim.fn.search('input: "pooled', "be")
local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync("textDocument/hover", params, 30000, buffer).result.contents.value
assert(hover:find("float[1,13,13,8]", 1, true), hover)
type_text("x")
assert(vim.wait(30000, function()
  return vim.iter(vim.diagnostic.get(0)):any(function(found) return found.message:find("poolexd") end)
end), "no diagnostic came")
table.sort(latencies)
io.write(("%d completions, median %.1f ms, worst %.1f ms\n"):format(#latencies, latencies[math.ceil(#latencies / 2)], latencies[#latencies]))
