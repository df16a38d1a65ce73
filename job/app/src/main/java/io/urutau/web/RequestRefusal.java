package io.urutau.web;

/** Says why the API does not carry out a request, and with which HTTP status. */
final class RequestRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int status;

  RequestRefusal(int status, String message) {
    super(message);
    this.status = status;
  }

  int status() {
    return status;
  }
}
