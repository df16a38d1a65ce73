package io.urutau.source.mysql.ddl;

/**
 * Something in the log after which a table needs a new copy. The message is a phrase for the user.
 */
public final class Unfollowable extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public Unfollowable(String what) {
    super(what, null, false, false);
  }

  static Unfollowable unparsed() {
    return new Unfollowable("it was altered by a statement that could not be parsed");
  }
}
