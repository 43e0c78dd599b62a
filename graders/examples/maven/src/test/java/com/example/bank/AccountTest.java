package com.example.bank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;

class AccountTest {
    @Test
    void withdraws() {
        assertThat(new Account(10).withdraw(3)).isEqualTo(7);
    }

    @Test
    void refusesAnOverdraft() {
        assertThrows(IllegalArgumentException.class, () -> new Account(10).withdraw(11));
    }
}
