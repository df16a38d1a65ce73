package io.urutau.plan;

import java.io.Serializable;

/** Where a password that may change comes from. It is asked again for each connection. */
public sealed interface PasswordSource extends Serializable
    permits SecretFile, PasswordSource.AwsIam {
  /** The password is a token of RDS or Aurora, signed with the process's AWS credentials. */
  record AwsIam() implements PasswordSource {}
}
