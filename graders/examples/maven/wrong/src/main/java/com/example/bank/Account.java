package com.example.bank;

public class Account {
    private int balance;

    public Account(int balance) {
        this.balance = balance;
    }

    public int withdraw(int amount) {
        balance -= amount;
        return balance;
    }
}
