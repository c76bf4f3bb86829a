;;; emacs.el --- Run by drive.sh  -*- lexical-binding: t; -*-
(require 'eglot)

(defun wait-for (what test)
  (let ((deadline (+ (float-time) 20)))
    (while (not (funcall test))
      (when (> (float-time) deadline) (error "Never saw %s" what))
      (accept-process-output nil 0.1))))

(find-file "faulty.pbtxt")
(apply #'eglot--connect (eglot--guess-contact))
(wait-for "four diagnostics" (lambda () (flymake-start) (= 4 (length (flymake-diagnostics)))))

(search-forward "\"Ta")
(let (shown)
  (eglot-hover-eldoc-function (lambda (text &rest _) (setq shown text)))
  (wait-for "the signature" (lambda () (and shown (string-search "Tanh(x: T) -> y: T" shown)))))

(search-forward "\"relu")
(replace-match "\"Rel" t t)
(pcase-let ((`(,start ,end ,table . ,_) (eglot-completion-at-point)))
  (wait-for "Relu" (lambda () (member "Relu" (all-completions (buffer-substring start (min end (point))) table)))))

(eglot-format-buffer)
(wait-for "the formatted line" (lambda () (string-search "\n  op: \"Tanh\"" (buffer-string))))
