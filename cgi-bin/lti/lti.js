// Hands a chosen assignment, or the end of a registration, back to the platform.
document.querySelector("form[data-return]")?.submit();
if (document.querySelector("[data-registered]")) {
  (window.opener ?? window.parent).postMessage({subject: "org.imsglobal.lti.close"}, "*");
}
