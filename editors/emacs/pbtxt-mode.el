;;; pbtxt-mode.el --- Protobuf text format, with the pbtxt language server  -*- lexical-binding: t; -*-

;;; Commentary:

;; For Emacs 29 or newer.  Load this file from your init file.

;;; Code:

(defvar pbtxt-mode-syntax-table
  (let ((table (make-syntax-table)))
    (modify-syntax-entry ?# "<" table)
    (modify-syntax-entry ?\n ">" table)
    (modify-syntax-entry ?' "\"" table)
    table))

(defconst pbtxt-font-lock-keywords
  '(("\\_<\\([[:alpha:]_][[:alnum:]_]*\\)[ \t]*[:{<[]" 1 font-lock-variable-name-face)
    (":[ \t]*\\(-?[[:alnum:]_.]+\\)" 1 font-lock-constant-face)))

(defun pbtxt-indent-line ()
  "Indent by two spaces for each bracket that is open."
  (let ((depth (save-excursion
                 (back-to-indentation)
                 (- (car (syntax-ppss)) (if (looking-at "[]}]") 1 0)))))
    (indent-line-to (* 2 (max depth 0)))))

;;;###autoload
(define-derived-mode pbtxt-mode prog-mode "pbtxt"
  "Major mode for protobuf text format."
  (setq-local comment-start "# "
              indent-tabs-mode nil
              indent-line-function #'pbtxt-indent-line
              font-lock-defaults '(pbtxt-font-lock-keywords)))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.\\(pbtxt\\|txtpb\\|textproto\\|textpb\\|prototxt\\)\\'" . pbtxt-mode))

(defvar eglot-server-programs)
(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(pbtxt-mode "pbtxt" "lsp")))
(add-hook 'pbtxt-mode-hook #'eglot-ensure)

(provide 'pbtxt-mode)
;;; pbtxt-mode.el ends here
