package io.urutau.error;

/**
 * A failure that has an {@link ErrorCode}. Users see only its message, without a stack trace, so
 * the message includes the code and the fix.
 */
public final class UrutauException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final CodedEvent event;

  UrutauException(CodedEvent event) {
    super(event.line());
    this.event = event;
  }

  public CodedEvent event() {
    return event;
  }

  public ErrorCode code() {
    return event.code();
  }

  public boolean is(ErrorCode other) {
    return code().number() == other.number();
  }

  /** Returns whether the error is temporary, so that a retry may succeed. */
  public boolean retryable() {
    return code().outcome() == ErrorCode.Outcome.RETRY;
  }

  /** Returns whether the error may concern more than one table. */
  public boolean concernsPipeline() {
    return code().scope() == ErrorCode.Scope.PIPELINE;
  }

  /**
   * Returns a copy without the cause, to send to another process. A cause may not be serializable.
   */
  public UrutauException withoutCause() {
    return new UrutauException(event);
  }

  /** Returns this error with the outcome {@code STOP}, for a caller that cannot wait and retry. */
  public UrutauException asStop() {
    ErrorCode stop =
        ErrorCode.stop(code().number(), code().message(), code().cause(), code().fix());
    return new UrutauException(new CodedEvent(stop, event.fields())).because(this);
  }

  /** Sets the cause, which the debug log prints. The cause must contain no secret. */
  public UrutauException because(Throwable cause) {
    initCause(cause);
    return this;
  }
}
